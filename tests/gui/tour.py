"""Visit every page and dialog of the window, with the keys and menus that lead there."""

from nbmail.gui.accounts.log_dialog import LogDialog
from nbmail.gui.frame.sidebar import FIXED
from nbmail.gui.mail.reader import Form
from nbmail.library.browse.views import View

DIALOGS = """export ledger connect settings shortcuts about add_account edit_categories learn_folders rule
    pick_category learn""".split()


def tour(user):
    """Yield a name and the widget to look at, for each. The window must have mail, labels and categories."""
    window, commands = user.window, user.window.commands

    def dialog(name):
        user.settle()
        shown = user.dialogs[-1]
        shown.activateWindow()
        user.until(shown.isActiveWindow)
        yield name, shown
        shown.reject()
        user.activate()

    yield "folded", window
    for switch in (*commands.switches.values(), window.model_page.thresholds_button):
        switch.setChecked(True)
    for destination in FIXED:
        commands.go[destination].trigger()
        user.settle()
        yield destination.name.lower(), window
    commands.go[View.ALL].trigger()
    user.settle()
    for form in (*list(Form)[1:], Form.MESSAGE):
        user.press("V")
        yield form.name.lower(), window
    for name in DIALOGS:
        getattr(commands, name).trigger()
        user.settle()
        if name == "export":
            user.click(user.dialogs[-1].more_button)
            user.click(user.dialogs[-1].choices.dates.is_limited)
        if name == "add_account":
            user.dialogs[-1].login.provider.setCurrentIndex(user.dialogs[-1].login.provider.count() - 1)
        yield from dialog(name)
    LogDialog([], print, window).open()
    yield from dialog("filing_log")
    user.press("Ctrl+A", "S")
    yield from dialog("mark_many")
    commands.search_box.setText("is:spam")
    user.settle()
    commands.save_search.trigger()
    yield from dialog("save_search")
    commands.search_box.clear()
    user.settle()
