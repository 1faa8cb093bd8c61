# Sign-off of the open, routed design. Vivado itself writes a bitstream whatever the timing.

proc report_files {design} {
    foreach name {timing utilization hierarchy drc cdc} {
        lappend paths reports/${design}_$name.rpt
    }
    return $paths
}

proc timing_faults {summary mhz} {
    set faults {}
    foreach {check delay} {setup max hold min} {
        set path [get_timing_paths -delay_type $delay -max_paths 1]
        if {![llength $path] || [get_property SLACK $path] eq ""} {
            lappend faults "no path has a $check constraint"
        } elseif {[get_property SLACK $path] < 0} {
            set ends "from [get_property STARTPOINT_PIN $path] to [get_property ENDPOINT_PIN $path]"
            lappend faults "$check slack is [get_property SLACK $path] ns, $ends"
            if {$check eq "setup"} {
                set passing [expr {int(1000.0 / (1000.0 / $mhz - [get_property SLACK $path]))}]
                lappend faults "as it is routed now, it would pass with CLOCK=$passing"
            }
        }
    }
    # Pulse-width checks belong to no path.
    if {![llength $faults] && [string match "*Timing constraints are not met*" $summary]} {
        lappend faults "timing constraints are not met"
    }
    # What has no clock or no constraint shows neither as slack nor as a crossing.
    foreach check {no_clock unconstrained_internal_endpoints} {
        if {[regexp "checking $check \\((\\d+)\\)" $summary - count] && $count > 0} {
            lappend faults "$count pins are not timed: see $check in the timing report"
        }
    }
    foreach clock [get_clocks] {
        if {abs([get_property PERIOD $clock] * $mhz / 1000.0 - 1) < 0.002} {
            return $faults
        }
    }
    return [lappend faults "no clock runs at $mhz MHz"]
}

# The rows of `report_cdc -details` start with a number, the rule and its severity.
proc crossing_faults {details} {
    set faults {}
    foreach row [regexp -all -inline -line {^ *\d+ +CDC-\d+ +Critical .*$} $details] {
        lappend faults "unsafe clock crossing: [join [lrange [regexp -all -inline {\S+} $row] 1 end]]"
    }
    return $faults
}

proc rule_faults {} {
    set faults {}
    foreach violation [get_drc_violations -filter {SEVERITY == Error}] {
        lappend faults "DRC error [get_property NAME $violation]"
    }
    return $faults
}

proc check_design {design} {
    global settings
    file mkdir reports
    report_utilization -file reports/${design}_utilization.rpt
    report_utilization -hierarchical -file reports/${design}_hierarchy.rpt
    report_drc -file reports/${design}_drc.rpt
    set timing [write_text reports/${design}_timing.rpt [report_timing_summary -max_paths 10 -return_string]]
    set crossings [write_text reports/${design}_cdc.rpt [report_cdc -details -return_string]]

    set faults [concat [rule_faults] [timing_faults $timing $settings(clock_mhz,$design)] [crossing_faults $crossings]]
    foreach fault $faults {
        puts "ERROR: \[fpnet\] $design: $fault"
    }
    if {[llength $faults]} {
        fail "$design failed its checks, so there is no $design.bit. See reports/${design}_*.rpt."
    }
}
