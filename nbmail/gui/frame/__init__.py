"""The main window, with its menus, sidebar, banners and status line."""
