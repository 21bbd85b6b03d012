"""Open the guide for a window or one of its dialogs."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget


def open_guide(widget: QWidget, topic: str = "") -> None:
    """Show the guide at `topic`, or else at the `help_topic` of this widget or of the nearest one around it."""
    from nbmail.gui.guide.topics import FIRST_STEPS  # it loads the library, which the tray does without

    around = [widget]
    while parent := around[-1].parentWidget():
        around.append(parent)
    topics = (topic, *(getattr(one, "help_topic", "") for one in around), FIRST_STEPS)
    keeper = around[-1].findChild(_GuideKeeper) or _GuideKeeper(around[-1])
    keeper.guide.open_at(next(filter(None, topics)))


class _GuideKeeper(QObject):
    """Holds a window's guide, and closes it with that window. As its child, the guide would be blocked by dialogs."""

    def __init__(self, window: QWidget) -> None:
        from nbmail.gui.guide.guide_window import GuideWindow  # the reader of Markdown is slow to import

        guide = GuideWindow()
        super().__init__(window)
        self.guide = guide
        window.installEventFilter(self)
        window.destroyed.connect(guide.deleteLater)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Hide and not event.spontaneous():  # minimizing is spontaneous
            self.guide.close()
        return False
