"""The long bit-exact regression."""
