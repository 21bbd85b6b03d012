"""Make a rule for an address, a list or a domain, with a preview of its effect."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QRadioButton, QWidget

from nbmail.engine.arrays import NAMES, UNLABELLED, Bools
from nbmail.errors import NbmailError
from nbmail.gui.parts.dialog import Dialog
from nbmail.gui.parts.swatches import dot
from nbmail.gui.state.session import Session
from nbmail.gui.widgets import STRETCH, button, column, combo_box, label, named, row
from nbmail.library.browse.snapshot import Snapshot
from nbmail.library.changes.categories import LONGEST_NAME, setting_rule
from nbmail.library.definitions import Definitions, Rule, Scope, checked_pattern
from nbmail.library.ingest.list_carriers import usual_carriers
from nbmail.library.judging.rules import apply_definitions
from nbmail.wording import Translated, sentences, tr, tr_count

SCOPE_TITLES = Translated(
    lambda: {Scope.ADDRESS: tr("Address"), Scope.LIST: tr("Mailing list"), Scope.DOMAIN: tr("Domain")}
)


class RuleDialog(Dialog):
    """Asks which mail a rule covers and what it does. `patterns` suggests a name per scope, the best first."""

    help_topic = "categories.md#rules"

    def __init__(self, session: Session, patterns: Mapping[Scope, str], parent: QWidget, carrier: str = "") -> None:
        """`carrier` is the site that has sent the list's message on which the rule is made."""
        super().__init__(tr("Make a rule"), parent)
        self._session, self._patterns, self._carrier = session, patterns, carrier
        self.scope = combo_box(tr("Kind"), {scope.value: SCOPE_TITLES[scope] for scope in (*patterns, *Scope)})
        self.pattern, self.category = named(QLineEdit(), tr("Name")), named(QComboBox(editable=True), tr("Category"))
        for category in session.snapshot.definitions.categories.values():
            self.category.addItem(dot(category.colour), category.name)
        self.category.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.category.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.category.setMinimumContentsLength(24)
        self.outcomes = {
            "ham": QRadioButton(tr("Always &good")),
            "spam": QRadioButton(tr("Always &spam")),
            None: QRadioButton(tr("Always in the &category")),
        }
        self.outcomes["ham"].setChecked(True)
        self.effect, self.make_button = label(), button(tr("Make the rule"), self._make, primary=True)
        self.effect.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.effect.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        self.stack(
            row(self.scope, self.pattern),
            column(*list(self.outcomes.values())[:2], row(self.outcomes[None], self.category, STRETCH), spacing=4),
            self.effect,
            label(tr("A rule overrules the model, and teaches it nothing. Your own marks come first."), faint=True),
            self.cancel_row(self.make_button),
        )
        self.setMinimumWidth(560)
        self.scope.currentIndexChanged.connect(self._suggest)
        self.pattern.textChanged.connect(self._preview)
        self.category.editTextChanged.connect(self._category_changed)
        self.category.activated.connect(self._category_changed)
        for outcome in self.outcomes.values():
            outcome.toggled.connect(self._preview)
        self._suggest()
        (self.outcomes["ham"] if patterns else self.pattern).setFocus()

    def suggest_category(self, name: str) -> None:
        """Fill in the category, without choosing it as the outcome."""
        with QSignalBlocker(self.category):
            self.category.setCurrentIndex(self.category.findText(name))

    @property
    def _scope(self) -> Scope:
        return Scope(self.scope.currentData())

    @property
    def _verdict(self) -> str | None:
        return next(verdict for verdict, outcome in self.outcomes.items() if outcome.isChecked())

    @property
    def _carriers(self) -> list[str]:
        is_that_list = self._scope is Scope.LIST and self.pattern.text() == self._patterns.get(Scope.LIST)
        return [self._carrier] if is_that_list and self._carrier else []

    def _suggest(self) -> None:
        self.pattern.setText(self._patterns.get(self._scope, "" if self._patterns else self.pattern.text()))
        self._preview()

    def _category_changed(self) -> None:
        self.outcomes[None].setChecked(True)
        self._preview()

    def _preview(self) -> None:
        try:
            rule = Rule(self._scope, checked_pattern(self._scope, self.pattern.text()), self._verdict)
        except NbmailError as error:
            self.effect.setText(str(error) if self.pattern.text() else "")
            self.make_button.setEnabled(False)
        else:
            self.effect.setText(_effect_of(self._session.snapshot, rule, self._carriers))
            has_name = 0 < len(self.category.currentText().strip()) <= LONGEST_NAME
            self.make_button.setEnabled(bool(rule.verdict) or has_name)

    def _make(self) -> None:
        change = setting_rule(
            self._scope, self.pattern.text(), self._verdict, self.category.currentText(), self._carriers
        )
        self._session.committer.commit(change, self._session.committer.announce)
        self.accept()


def _effect_of(snapshot: Snapshot, rule: Rule, carriers: list[str]) -> str:
    """Say how much of the listed mail a rule fits, what it would change there, and which rule it replaces."""
    sites = [*carriers, *_carriers_so_far(snapshot, rule)] if rule.allows_a_list else []
    alone = Definitions(rules=(rule,), list_carriers={rule.pattern: sites})
    fits, definitions = _fitting(snapshot, alone), snapshot.definitions
    count = int(np.count_nonzero(fits))
    doubted = int(np.count_nonzero(_fitting(snapshot, Definitions(rules=(rule._replace(verdict="spam"),))) & ~fits))
    earlier = next((other for other in definitions.rules if other.key == rule.key), None)
    return sentences(
        tr_count("It fits {count} message here.", "It fits {count} messages here.", count),
        alone.describe_carriers(rule.pattern) if rule.allows_a_list else "",
        _overruled(snapshot, rule, fits),
        tr_count(
            "It passes over {count} message whose sender may be forged.",
            "It passes over {count} messages whose sender may be forged.",
            doubted,
        )
        * bool(doubted),
        tr("It replaces your rule “{rule}”.", rule=definitions.describe(earlier)) if earlier else "",
    )


def _fitting(snapshot: Snapshot, alone: Definitions) -> Bools:
    return apply_definitions(alone, snapshot.applied.origins).decided_by(alone.rules[0])


def _carriers_so_far(snapshot: Snapshot, rule: Rule) -> set[str]:
    catalog, sites = snapshot.catalog, list(snapshot.catalog.carrier_sites)
    rows = np.flatnonzero(catalog.lists == catalog.list_ids.get(rule.pattern, -1))
    columns = (column[rows].tolist() for column in (catalog.carriers, snapshot.labels, catalog.in_junk))
    mail = [
        (sites[code], None if label == UNLABELLED else NAMES[label], junk)
        for code, label, junk in zip(*columns, strict=True)
    ]
    earlier = snapshot.definitions.list_carriers.get(rule.pattern, ()) if rule in snapshot.definitions.rules else ()
    return usual_carriers(rule.pattern, mail) | set(earlier)


def _overruled(snapshot: Snapshot, rule: Rule, fits: Bools) -> str:
    """Say how much of the mail that a rule fits now has the opposite verdict, if any has."""
    opposite = NAMES.index("ham" if rule.verdict == "spam" else "spam")
    turned = int(np.count_nonzero(fits & (snapshot.verdicts == opposite) & (snapshot.labels == UNLABELLED)))
    if not (rule.verdict and turned):
        return ""
    if rule.verdict == "spam":
        return tr_count("{count} of them looks good.", "{count} of them look good.", turned)
    return tr_count("{count} of them looks like spam.", "{count} of them look like spam.", turned)
