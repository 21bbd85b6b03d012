"""The files that ship with nbmail. This folder is installed as `nbmail.resources`."""
