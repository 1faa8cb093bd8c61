# Puts selftest.bit into the FPGA over JTAG, where it stays until the power goes:
#
#   vivado -mode batch -source program.tcl
#
# Vivado's Lab Edition does it too. Set a Zynq board to boot from JTAG, or its software may load another design.

cd [file dirname [file normalize [info script]]]
source common.tcl

if {![file isfile built/selftest.txt] || ![file isfile selftest.bit]
    || [string first [stamp_lines output selftest.bit] [read_text built/selftest.txt]] < 0} {
    fail "This folder has no selftest.bit from build.tcl."
}

open_hw_manager
connect_hw_server
if {[llength [get_hw_targets -quiet]] != 1} {
    fail "Found [llength [get_hw_targets -quiet]] JTAG cables. Connect and switch on one board, and no other."
}
open_hw_target

# JTAG tells a Zynq's size alone, so an xczu9eg shows as xczu9_0.
regexp {^[a-z]+[0-9]+} $settings(part) size
set device [lsearch -all -inline -regexp [get_hw_devices] "^${size}\[a-z\]*_"]
if {[llength $device] != 1} {
    fail "The JTAG chain has [join [get_hw_devices] {, }], and not one $size."
}
set device [get_hw_devices $device]
current_hw_device $device
set_property PROGRAM.FILE selftest.bit $device
announce selftest programming
program_hw_devices $device
close_hw_manager
