# Synthesises the cores alone, out of context, for use in a design of your own:
#
#   vivado -mode batch -source synth_core.tcl [-tclargs sta|ap]
#
# It writes fpnet_sta.dcp and fpnet_ap.dcp, and estimates of size and timing in reports/.

cd [file dirname [file normalize [info script]]]
source common.tcl

foreach core [chosen_cores] {
    announce $core "out-of-context synthesis"
    create_project -force $core work/core_$core -part $settings(part)
    add_sources fpnet_$core $settings(sources,$core) $settings(memories,$core)
    read_xdc -mode out_of_context core.xdc
    synth_design -mode out_of_context -top fpnet_$core -part $settings(part)
    report_utilization -file reports/core_${core}_utilization.rpt
    report_timing_summary -file reports/core_${core}_timing.rpt
    write_checkpoint -force fpnet_$core.dcp
    close_project
}
