# Builds the bitstreams in this folder: selftest.bit first, then sta.bit and ap.bit for a Zynq's processor.
#
#   vivado -mode batch -source build.tcl [-tclargs selftest sta ap no_simulation any_dsp_count]
#
# Name designs to build only those. The other two words each waive one check. A design that fails a check
# leaves no bitstream.

cd [file dirname [file normalize [info script]]]
set scripts {build.tcl common.tcl stamps.tcl project.tcl checks.tcl}
source common.tcl
source project.tcl
source block_design.tcl
source checks.tcl

# Runs the power-up test on the synthesised netlist, with the clock's primitives and the golden vectors.
proc simulate_netlist {project} {
    global settings
    announce selftest "simulation of the netlist"
    add_files -fileset sim_1 -norecurse $settings(bench)
    set_property top [file rootname [file tail $settings(bench)]] [get_filesets sim_1]
    set_property xsim.simulate.runtime all [get_filesets sim_1]
    launch_simulation -mode post-synthesis -type functional
    close_sim
    set log $project.sim/sim_1/synth/func/xsim/simulate.log
    if {![regexp -line {^PASS\s*$} [read_text $log]]} {
        fail "selftest: the synthesised netlist does not pass its own test. See $log."
    }
}

proc implement {design project} {
    close_design
    announce $design implementation
    complete_run $design $project impl_1 -to_step write_bitstream
    announce $design checks
    open_run impl_1
    check_design $design
}

proc build_selftest {project} {
    global settings
    add_files -fileset constrs_1 -norecurse selftest.xdc
    synthesise selftest $project
    if {![given no_simulation]} {
        simulate_netlist $project
    }
    implement selftest $project
    file copy $project.runs/impl_1/$settings(top,selftest).bit selftest.bit
}

proc build_system {core project} {
    announce $core "block design"
    set_property board_part [find_board] [current_project]
    create_system $core

    # One global synthesis run, so that the memory files are in reach and one log names them all.
    set system [get_files system.bd]
    set_property synth_checkpoint_mode None $system
    generate_target all $system
    make_wrapper -files $system -top -import
    set_property top system_wrapper [current_fileset]
    update_compile_order -fileset sources_1
    synthesise $core $project
    implement $core $project

    # PYNQ cannot load a bitstream that has an .xsa of the same name beside it.
    file mkdir xsa
    write_hw_platform -fixed -include_bit xsa/$core.xsa
    file copy $project.gen/sources_1/bd/system/hw_handoff/system.hwh $core.hwh
    file copy $project.runs/impl_1/system_wrapper.bit $core.bit
}

proc build {design} {
    global settings scripts
    set inputs [concat build.json settings.tcl $scripts $settings(sources,$design) $settings(memories,$design)]
    set outputs [list $design.bit reports/${design}_timing.rpt reports/${design}_utilization.rpt]
    if {$design eq "selftest"} {
        lappend inputs selftest.xdc
    } else {
        lappend inputs block_design.tcl
        lappend outputs $design.hwh xsa/$design.xsa
    }
    # The folder may have changed while the design before this one was built.
    set stamp "model [check_verified]\n[stamp_lines input $inputs]"
    set_aside [concat built/$design.txt $outputs [report_files $design]]

    set project [start_project $design]
    if {$design eq "selftest"} {
        build_selftest $project
    } else {
        build_system $design $project
    }
    close_project
    write_text built/$design.txt $stamp[stamp_lines output $outputs]
}

set designs [chosen $settings(designs) {no_simulation any_dsp_count}]
check_vivado
foreach design $designs {
    build $design
}
puts "Built [join $designs {.bit, }].bit from:\n[read_text origin.txt]"
