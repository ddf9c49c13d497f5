"""Starting workers as processes or containers, and watching over them."""
