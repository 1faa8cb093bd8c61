# A project for one design, and its synthesis.

proc check_vivado {} {
    global settings
    if {[package vcompare [regexp -inline {\d+\.\d+} [version -short]] 2022.2] < 0} {
        fail "This needs Vivado 2022.2 or later, not [version -short]."
    }
    if {![llength [get_parts -quiet $settings(part)]]} {
        fail "This Vivado has no part $settings(part). Check its edition and its installed devices."
    }
}

# Each build gets a new folder under work/. Returns the path that the project's own folders start with.
proc start_project {design} {
    global settings
    set folder [new_folder work/$design]
    create_project $design $folder -part $settings(part)
    foreach path [concat $settings(sources,$design) $settings(memories,$design)] {
        add_files -norecurse $path
    }
    foreach path $settings(memories,$design) {
        set_property file_type {Memory Initialization Files} [get_files [file tail $path]]
    }
    # By default, a memory file that cannot be opened is only a warning, and the weights become zeros.
    set_msg_config -id {Synth 8-4445} -new_severity ERROR
    # This message names each memory file that was read. By default only the first 100 are printed.
    set_msg_config -id {Synth 8-3876} -limit 100000
    # Vivado leaves out the files that are not under the top, so it must not guess which module that is.
    set_property top $settings(top,$design) [current_fileset]
    update_compile_order -fileset sources_1

    set_property strategy Flow_PerfOptimized_high [get_runs synth_1]
    set_property strategy Performance_ExtraTimingOpt [get_runs impl_1]
    foreach step {PHYS_OPT_DESIGN POST_ROUTE_PHYS_OPT_DESIGN} {
        set_property STEPS.$step.IS_ENABLED true [get_runs impl_1]
        set_property STEPS.$step.ARGS.DIRECTIVE AggressiveExplore [get_runs impl_1]
    }
    return $folder/$design
}

proc complete_run {design project run args} {
    launch_runs $run {*}$args
    # Newer versions raise an error for a failed run, and older ones do not.
    catch {wait_on_run $run}
    if {[get_property PROGRESS [get_runs $run]] ne "100%"} {
        fail "$design: [get_property STATUS [get_runs $run]]. See $project.runs/$run/runme.log."
    }
}

# Synthesis can drop a $readmemh with only a warning. The weights are then zeros, and timing is met.
proc check_tables {design log} {
    global settings
    set read {}
    foreach {- path} [regexp -all -inline -line {\[Synth 8-3876\][^']*'(.*)' is read successfully} [read_text $log]] {
        lappend read [file tail $path]
    }
    foreach path $settings(memories,$design) {
        if {[file tail $path] ni $read} {
            fail "$design: synthesis did not read the table $path. See $log."
        }
    }
}

# Fewer DSPs mean that logic was lost or moved into LUTs, and more that a multiply was split.
proc check_multipliers {design} {
    global settings
    set found [llength [get_cells -quiet -hierarchical -filter {REF_NAME == DSP48E2}]]
    if {$found != $settings(dsp,$design) && ![given any_dsp_count]} {
        fail "$design: synthesis made $found DSPs, but the compiler planned $settings(dsp,$design).\
            To go on regardless, add any_dsp_count after -tclargs."
    }
}

# Leaves the synthesised design open.
proc synthesise {design project} {
    announce $design synthesis
    complete_run $design $project synth_1
    check_tables $design $project.runs/synth_1/runme.log
    open_run synth_1
    check_multipliers $design
}
