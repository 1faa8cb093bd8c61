"""The scripts that build a folder in Vivado, their runner, and Vivado's reports."""
