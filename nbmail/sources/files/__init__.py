"""Look at single files and folders, on a disk or inside an archive."""
