"""Our FINN operators, each the Python side of a module in rtl/."""
