"""Triage, label and export local mail with a Naive Bayes spam filter that you teach."""

__version__ = "0.3.0"
