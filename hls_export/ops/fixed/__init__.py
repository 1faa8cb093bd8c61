"""The operators of the fixed-function steps. Their modules are in rtl/fixed/."""
