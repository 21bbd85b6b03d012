"""Work out each element's style from CSS and HTML attributes, and which text the styles hide."""
