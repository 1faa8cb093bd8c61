# A test double for Vivado, run as: tclsh double.tcl FAULT -mode batch -source SCRIPT [-tclargs ...]
#
# It records each call in calls.log, and refuses any command, option, file, IP, parameter or pin that it
# does not know. It reads the tops' pins from their Verilog. FAULT names what should go wrong, or is "none".

set here [file dirname [file normalize [info script]]]
lassign $argv fault - - - script
set argv [lrange $argv 6 end]
set log [open calls.log w]

# For each IP: its parameters, the pins that must be connected, and its other pins.
set catalogue {
    zynq_ultra_ps_e {
        {PSU__USE__M_AXI_GP0 PSU__USE__M_AXI_GP1 PSU__USE__M_AXI_GP2 PSU__USE__S_AXI_GP2 PSU__USE__IRQ0
         PSU__FPGA_PL0_ENABLE PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ
         PSU__GPIO_EMIO__PERIPHERAL__ENABLE PSU__GPIO_EMIO__PERIPHERAL__IO}
        {emio_gpio_i M_AXI_HPM0_FPD S_AXI_HP0_FPD maxihpm0_fpd_aclk saxihp0_fpd_aclk} {pl_clk0 pl_resetn0}
    }
    clk_wiz {
        {PRIMITIVE PRIM_SOURCE CLKOUT1_REQUESTED_OUT_FREQ USE_LOCKED USE_RESET RESET_TYPE RESET_PORT}
        {clk_in1 resetn} {clk_out1 locked}
    }
    proc_sys_reset {{} {slowest_sync_clk ext_reset_in dcm_locked} {interconnect_aresetn peripheral_aresetn}}
    axi_dma {
        {c_include_sg c_sg_length_width c_addr_width c_m_axi_mm2s_data_width c_m_axis_mm2s_tdata_width
         c_m_axi_s2mm_data_width c_s_axis_s2mm_tdata_width c_mm2s_burst_size c_s2mm_burst_size}
        {S_AXI_LITE M_AXI_MM2S M_AXI_S2MM M_AXIS_MM2S S_AXIS_S2MM s_axi_lite_aclk m_axi_mm2s_aclk
         m_axi_s2mm_aclk axi_resetn} {}
    }
    smartconnect {{NUM_SI NUM_MI} {aclk aresetn S00_AXI M00_AXI} {}}
}

proc need {condition message} {
    if {![uplevel 1 [list expr $condition]]} {error "double: $message"}
}
proc slurp {path} {
    set file [open $path]
    try {return [read $file]} finally {close $file}
}
proc spill {path text} {
    file mkdir [file dirname $path]
    set file [open $path w]
    puts $file $text
    close $file
}

# Defines a Vivado command. An option that ends in "=" takes a value. The body sees the options in the
# array `o`, and the other words in `words`.
proc command {name options {body {}}} {
    proc $name args [string map [list @name [list $name] @options [list $options] @body $body] {
        global fault here catalogue files pins kinds project open_run top message_limit
        puts $::log [join [list @name {*}$args] " "]
        flush $::log
        set options @options
        set words {}
        while {[llength $args]} {
            set args [lassign $args word]
            if {"$word=" in $options} {
                set args [lassign $args o($word)]
            } elseif {[string match -* $word]} {
                need {$word in $options} "@name has no option $word"
                set o($word) 1
            } else {
                lappend words $word
            }
        }
        @body
    }]
}

proc module_text {name} {
    foreach path $::files {
        if {[regexp "module $name\\M.*?;" [slurp $path] text]} {return $text}
    }
    error "double: no file holds module $name"
}
proc add_pins {cell names state} {
    foreach name $names {dict set ::pins $cell/$name $state}
}
proc connect {ends} {
    foreach pin $ends {
        need {[dict get $::pins $pin] ne "connected"} "$pin is connected twice"
        if {[dict get $::pins $pin] eq "open"} {dict set ::pins $pin connected}
    }
}
proc known_pin {pin} {
    need {[dict exists $::pins $pin]} "no pin $pin"
    return $pin
}

command version {-short} {return [expr {$fault eq "old" ? "2021.2" : "2022.2.1"}]}
command get_parts {-quiet} {if {$fault ne "part"} {return $words}}
command get_board_parts {-quiet -latest_file_version} {
    if {$fault eq "board" || ($fault eq "store" && ![info exists ::store])} return
    lsearch -all -inline {xilinx.com:zcu102:part0:3.4 xilinx.com:zcu104:part0:1.1} $words
}
namespace eval xhub {proc get_xstores {name} {return $name}}
command set_param {} {set ::store [dict get $words board.repoPaths]}
command create_project {-part=} {
    lassign $words project folder
    need {![file exists $folder]} "$folder exists"
    file mkdir $folder
    set message_limit 100
    set project $folder/$project
    lassign {} files pins kinds open_run
}
command add_files {-norecurse -fileset=} {
    need {[file isfile $words]} "no file $words"
    lappend files $words
    if {[file extension $words] ne ".xdc"} return
    set placed [regexp -all -inline -line {PACKAGE_PIN .*get_ports (\w+)} [slurp $words]]
    set ports [regexp -all -inline -line {^ *(?:in|out)put +wire (\w+)} [module_text $top]]
    need {[lsort [dict values $placed]] eq [lsort [dict values $ports]]} "$words does not place the ports of $top"
}
command set_msg_config {-id= -new_severity= -limit=} {
    if {$o(-id) eq "Synth 8-3876"} {set message_limit $o(-limit)}
}
command get_files {} {
    need {[lsearch $files */$words] >= 0 || $words eq "system.bd"} "$words is not in the project"
    return $words
}
command read_xdc {-mode=} {need {[file isfile $words]} "no file $words"}
command create_bd_cell {-type= -vlnv= -reference=} {
    if {$o(-type) eq "module"} {
        need {[lsearch $files */$o(-reference).v] >= 0} "a module reference must be Verilog"
        foreach {- port} [regexp -all -inline -line {^ *(?:in|out)put .* (\w+),?$} [module_text $o(-reference)]] {
            regexp {^(._axis?)_} $port - port
            add_pins $words $port open
        }
    } else {
        regexp {^xilinx.com:ip:(\w+)$} $o(-vlnv) - ip
        dict set kinds $words $ip
        add_pins $words [lindex [dict get $catalogue $ip] 1] open
        add_pins $words [lindex [dict get $catalogue $ip] 2] output
    }
}
command get_bd_cells {} {dict get $kinds $words; return $words}
command set_property {-dict= -name= -value= -objects=} {
    if {[info exists o(-name)]} {set words [list $o(-name) $o(-value) $o(-objects)]}
    if {![info exists o(-dict)]} {
        set known {
            board_part file_type synth_checkpoint_mode top CONFIG.ASSOCIATED_BUSIF strategy PROGRAM.FILE
            STEPS.PHYS_OPT_DESIGN.IS_ENABLED STEPS.POST_ROUTE_PHYS_OPT_DESIGN.IS_ENABLED xsim.simulate.runtime
            STEPS.PHYS_OPT_DESIGN.ARGS.DIRECTIVE STEPS.POST_ROUTE_PHYS_OPT_DESIGN.ARGS.DIRECTIVE
            {STEPS.SYNTH_DESIGN.ARGS.MORE OPTIONS}
        }
        lassign $words name value object
        need {$name in $known} "no property $words"
        if {$name eq "top" && $value ne "system_wrapper"} {module_text $value}
        if {$name eq "top" && $object ne "sim_1"} {set top $value}
        return
    }
    dict for {name value} $o(-dict) {
        set parameters [lindex [dict get $catalogue [dict get $kinds $words]] 0]
        need {[regexp {^CONFIG\.(\w+)(\.VALUE_SRC)?$} $name - name]} "$name is no parameter"
        need {$name in $parameters} "$words has no parameter $name"
        if {[string match *_burst_size $name]} {
            need {$value * [dict get $o(-dict) CONFIG.c_m_axi_mm2s_data_width] <= 8 * 4096} "a burst exceeds 4 KiB"
        }
        if {[regexp {^NUM_(.)I$} $name - side]} {
            for {set i 0} {$i < $value} {incr i} {add_pins $words ${side}0${i}_AXI open}
        }
    }
}
command get_bd_pins {} {known_pin $words}
command get_bd_intf_pins {} {known_pin $words}
command connect_bd_net {} {connect $words}
command connect_bd_intf_net {} {connect $words}
command validate_bd_design {} {
    set open [dict keys [dict filter $pins value open]]
    need {![llength $open]} "unconnected: $open"
}
command generate_target {} {spill $project.gen/sources_1/bd/system/hw_handoff/system.hwh "test double"}
command launch_runs {-to_step=} {
    puts "Command: [expr {$words eq "synth_1" ? "synth_design -top system_wrapper" : "route_design"}]"
    if {[info exists o(-to_step)]} {spill $project.runs/$words/$top.bit "test double"}
    set tables [lrange [lsearch -all -inline $files *.mem] [expr {$fault eq "table"}] $message_limit-1]
    spill $project.runs/$words/runme.log [join [lmap path $tables {
        string cat {INFO: [Synth 8-3876] $readmem data file '} [file tail $path] {' is read successfully [a.sv:9]}
    }] \n]
}
command get_cells {-quiet -hierarchical -filter=} {
    need {$open_run eq "synth_1"} "no synthesised design is open"
    lrepeat [expr {$::settings(dsp,[file tail $project]) + ($fault eq "dsp")}] cell
}
command launch_simulation {-mode= -type=} {
    need {$open_run eq "synth_1"} "no synthesised design is open"
    set verdict [expr {$fault eq "netlist" ? "FAIL: the fail LED is lit" : "PASS"}]
    spill $project.sim/sim_1/synth/func/xsim/simulate.log "Time resolution is 1 ps\n$verdict"
}
command get_hw_targets {-quiet} {if {$fault ne "cable"} {return localhost:3121/xilinx_tcf/Digilent/1}}
command get_hw_devices {} {
    if {[llength $words]} {return $words}
    list [expr {$fault eq "device" ? "xczu7_0" : "xczu9_0"}] arm_dap_1
}
command wait_on_run {} {
    if {$fault eq $words} {
        puts {ERROR: [Common 17-345] A valid license was not found}
        error "Failed run"
    }
}
command open_run {} {set open_run $words}
command close_design {} {set open_run {}}
command get_timing_paths {-delay_type= -max_paths=} {
    need {$open_run eq "impl_1"} "no routed design is open"
    if {$fault ne "untimed"} {return $o(-delay_type)}
}
command get_clocks {} {return [list 10.001 [expr {$fault eq "clock" ? 4.667 : 4.546}]]}
command get_drc_violations {-filter=} {if {$fault eq "drc"} {return LUTLP-1#1}}
command get_property {} {
    lassign $words name object
    set failed [expr {$fault eq $object}]
    dict get [dict create PROGRESS [expr {$failed ? "0%" : "100%"}] STATUS "$object ERROR" NAME $object \
        SLACK [expr {$failed ? -0.125 : 0.011}] PERIOD $object LOCAL_ROOT_DIR store \
        CONFIG.ASSOCIATED_BUSIF [expr {$fault eq "busif" ? "s_axi" : "s_axi:s_axis:m_axis"}] \
        STARTPOINT_PIN {core/sum_reg[3]/C} ENDPOINT_PIN {core/code_reg[7]/D}] $name
}
command report_timing_summary {-max_paths= -return_string -file=} {
    set text [slurp $here/timing.rpt]
    if {$fault eq "pulse"} {regsub {All user specified[^.]*} $text "Timing constraints are not met" text}
    regsub "checking $fault \\(0" $text "checking $fault (12" text
    if {[info exists o(-file)]} {spill $o(-file) $text} else {return $text}
}
command report_utilization {-hierarchical -file=} {spill $o(-file) [slurp $here/utilization.rpt]}
command report_cdc {-details -return_string} {
    set text "  1  CDC-3  Info      1-bit synchronized with ASYNC_REG property  2  False Path  a_reg/C  b_reg/D\n"
    if {$fault eq "cdc"} {
        append text {  2  CDC-1  Critical  1-bit unknown CDC circuitry  0  None  x_reg[0]/C  y_reg[0]/D}
    }
    return $text
}
command write_hw_platform {-fixed -include_bit} {
    need {[file isdirectory [file dirname $words]]} "no folder for $words"
    spill $words "test double"
}
command write_checkpoint {} {spill $words "test double"}
foreach {name options} {
    get_filesets {}                         current_project {}       current_fileset {}
    update_compile_order {-fileset=}        create_bd_design {}      apply_bd_automation {-rule= -config=}
    get_bd_addr_segs {-of_objects=}         get_bd_addr_spaces {}    save_bd_design {}
    make_wrapper {-files= -top -import}     get_runs {}              report_drc {-file=}
    assign_bd_address {-offset= -range= -target_address_space=}      close_project {}
    open_hw_manager {}                      connect_hw_server {}     open_hw_target {}
    current_hw_device {}                    program_hw_devices {}    close_hw_manager {}
    close_sim {}
} {
    command $name $options {return $words}
}

if {[catch {source $script} message]} {
    puts stderr $message
    exit 1
}
