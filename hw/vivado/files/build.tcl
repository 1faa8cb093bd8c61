# Builds sta.bit and ap.bit, each with its .hwh, in this folder, and their .xsa files in xsa/:
#
#   vivado -mode batch -source build.tcl [-tclargs sta|ap]
#
# A design that misses timing, has an unsafe clock crossing or breaks a design rule leaves no bitstream.

cd [file dirname [file normalize [info script]]]
source common.tcl
source block_design.tcl
source checks.tcl

proc find_board {} {
    global settings
    set name $settings(board_part)
    set found [get_board_parts -quiet -latest_file_version $name:*]
    if {![llength $found]} {
        # Batch mode does not look among the boards that the user installed from the Vivado Store.
        catch {set_param board.repoPaths [get_property LOCAL_ROOT_DIR [xhub::get_xstores xilinx_board_store]]}
        set found [get_board_parts -quiet -latest_file_version $name:*]
    }
    if {![llength $found]} {
        fail "Vivado has no board file $name. Install it from Tools > Vivado Store > Boards."
    }
    return [lindex [lsort -dictionary $found] end]
}

proc complete_run {core run args} {
    launch_runs $run {*}$args
    # Newer versions raise an error for a failed run, and older ones do not.
    catch {wait_on_run $run}
    if {[get_property PROGRESS [get_runs $run]] ne "100%"} {
        fail "$core: [get_property STATUS [get_runs $run]]. See work/$core/$core.runs/$run/runme.log."
    }
}

proc build {core board_part} {
    global settings
    announce $core "block design"
    create_project -force $core work/$core -part $settings(part)
    set_property board_part $board_part [current_project]
    add_sources $settings(top,$core) $settings(shell_sources,$core) $settings(memories,$core)
    create_system $settings(top,$core)

    # One global synthesis run, so that the memory files are in reach and the whole log is shown.
    set system [get_files system.bd]
    set_property synth_checkpoint_mode None $system
    generate_target all $system
    make_wrapper -files $system -top -import
    set_property top system_wrapper [current_fileset]
    update_compile_order -fileset sources_1

    announce $core synthesis
    complete_run $core synth_1
    announce $core implementation
    complete_run $core impl_1 -to_step write_bitstream

    announce $core checks
    open_run impl_1
    check_design $core

    # PYNQ cannot load a bitstream that has an .xsa of the same name beside it.
    file mkdir xsa
    write_hw_platform -fixed -include_bit -force xsa/$core.xsa
    file copy work/$core/$core.gen/sources_1/bd/system/hw_handoff/system.hwh $core.hwh
    file copy work/$core/$core.runs/impl_1/system_wrapper.bit $core.bit
    close_project
}

set cores [chosen_cores]
foreach core $cores {
    file delete $core.bit $core.hwh xsa/$core.xsa {*}[glob -nocomplain reports/${core}_*.rpt]
}
set board_part [find_board]
foreach core $cores {
    build $core $board_part
}
set origin [open origin.txt]
fconfigure $origin -encoding utf-8
puts "Built [join $cores {.bit and }].bit from:\n[read $origin]"
close $origin
