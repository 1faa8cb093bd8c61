# Synthesises the cores alone, out of context, for use in a design of your own:
#
#   vivado -mode batch -source synth_core.tcl [-tclargs sta ap any_dsp_count]
#
# It writes a checkpoint named after each core's module, and estimates of size and timing in reports/.

cd [file dirname [file normalize [info script]]]
source common.tcl
source project.tcl

set cores [chosen {sta ap} any_dsp_count]
check_vivado
foreach core $cores {
    set design core_$core
    set checkpoint $settings(top,$design).dcp
    set_aside [list $checkpoint reports/${design}_utilization.rpt reports/${design}_timing.rpt]

    set project [start_project $design]
    read_xdc -mode out_of_context core.xdc
    set_property -name {STEPS.SYNTH_DESIGN.ARGS.MORE OPTIONS} -value {-mode out_of_context} \
        -objects [get_runs synth_1]
    synthesise $design $project
    file mkdir reports
    report_utilization -file reports/${design}_utilization.rpt
    report_timing_summary -file reports/${design}_timing.rpt
    write_checkpoint $checkpoint
    close_project
}
