"""Name scripts for the user. Each name completes a sentence such as "Do you get good mail in …?"."""

from nbmail.wording import Translated, tr

SCRIPT_NAMES = Translated(
    lambda: {
        "Latin": tr("the Latin alphabet"),
        "Greek": tr("Greek"),
        "Cyrillic": tr("Cyrillic"),
        "Armenian": tr("Armenian"),
        "Hebrew": tr("Hebrew"),
        "Arabic": tr("Arabic"),
        "Devanagari": tr("Devanagari"),
        "Bengali": tr("Bengali"),
        "Gurmukhi": tr("Gurmukhi"),
        "Gujarati": tr("Gujarati"),
        "Tamil": tr("Tamil"),
        "Telugu": tr("Telugu"),
        "Kannada": tr("Kannada"),
        "Malayalam": tr("Malayalam"),
        "Thai": tr("Thai"),
        "Georgian": tr("Georgian"),
        "Korean": tr("Korean"),
        "Japanese": tr("Japanese"),
        "Chinese": tr("Chinese"),
        "other": tr("other scripts"),
    }
)
