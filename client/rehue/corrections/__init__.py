"""Every kind of correction that a recipe can hold, and how each is painted. Nothing here fits one."""
