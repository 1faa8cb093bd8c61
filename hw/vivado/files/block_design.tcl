# The block design around one shell:
#
#   ps.HPM0 -> control -> dma, shell            registers
#   dma <-> shell                               streams
#   dma -> memory -> ps.HP0                     DDR
#   ps.pl_clk0 -> mmcm -> every clock above
#   mmcm.locked -> ps.EMIO GPIO 0               a read of unclocked fabric would hang the processor
#
# The processor's AXI ports run on the MMCM's clock too, so the fabric is one clock domain. Only the
# processor's reset and the MMCM's lock enter it from outside, and `resets` synchronises both.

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

proc configure {cell properties} {
    set pairs {}
    dict for {name value} $properties {
        lappend pairs CONFIG.$name $value
    }
    set_property -dict $pairs [get_bd_cells $cell]
}

# Without a version, Vivado takes the one that it supports.
proc add_ip {cell ip} {
    create_bd_cell -type ip -vlnv xilinx.com:ip:$ip $cell
}

proc add_shell {top} {
    create_bd_cell -type module -reference $top shell
    # Vivado 2022.2 is reported to drop the RTL's ASSOCIATED_BUSIF when it names several interfaces. They
    # would then count as 100 MHz, and the design would not validate.
    set clock [get_bd_pins shell/aclk]
    if {[llength [split [get_property CONFIG.ASSOCIATED_BUSIF $clock] :]] < 3} {
        set_property CONFIG.ASSOCIATED_BUSIF s_axi:s_axis:m_axis $clock
    }
}

proc drive {source sinks} {
    foreach sink $sinks {
        connect_bd_net [get_bd_pins $source] [get_bd_pins $sink]
    }
}

proc create_system {core} {
    global settings
    create_bd_design system

    add_ip ps zynq_ultra_ps_e
    apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e -config {apply_board_preset "1"} [get_bd_cells ps]
    configure ps [list \
        PSU__USE__M_AXI_GP0 1 \
        PSU__USE__M_AXI_GP1 0 \
        PSU__USE__M_AXI_GP2 0 \
        PSU__USE__S_AXI_GP2 1 \
        PSU__USE__IRQ0 0 \
        PSU__GPIO_EMIO__PERIPHERAL__ENABLE 1 \
        PSU__GPIO_EMIO__PERIPHERAL__IO 1 \
        PSU__FPGA_PL0_ENABLE 1 \
        PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $settings(reference_mhz)]

    # The input frequency is left to propagate: it is 99.99 MHz on some boards, and must match exactly.
    add_ip mmcm clk_wiz
    configure mmcm [list \
        PRIMITIVE MMCM \
        PRIM_SOURCE No_buffer \
        CLKOUT1_REQUESTED_OUT_FREQ $settings(clock_mhz,$core) \
        USE_LOCKED true \
        USE_RESET true \
        RESET_TYPE ACTIVE_LOW \
        RESET_PORT resetn]
    add_ip resets proc_sys_reset

    # The length register's default of 14 bits would limit a batch to 16 KiB. A burst is at most 4 KiB.
    set burst_words [expr {min(64, 8 * 4096 / $settings(word_bits))}]
    add_ip dma axi_dma
    configure dma {c_m_axi_s2mm_data_width.VALUE_SRC USER c_s_axis_s2mm_tdata_width.VALUE_SRC USER}
    configure dma [list \
        c_include_sg 0 \
        c_sg_length_width 26 \
        c_addr_width 64 \
        c_m_axi_mm2s_data_width $settings(word_bits) \
        c_m_axis_mm2s_tdata_width $settings(word_bits) \
        c_m_axi_s2mm_data_width $settings(word_bits) \
        c_s_axis_s2mm_tdata_width $settings(word_bits) \
        c_mm2s_burst_size $burst_words \
        c_s2mm_burst_size $burst_words]

    add_ip control smartconnect
    configure control {NUM_SI 1 NUM_MI 2}
    add_ip memory smartconnect
    configure memory {NUM_SI 2 NUM_MI 1}
    add_shell $settings(top,$core)

    foreach {master slave} {
        ps/M_AXI_HPM0_FPD control/S00_AXI
        control/M00_AXI   dma/S_AXI_LITE
        control/M01_AXI   shell/s_axi
        dma/M_AXIS_MM2S   shell/s_axis
        shell/m_axis      dma/S_AXIS_S2MM
        dma/M_AXI_MM2S    memory/S00_AXI
        dma/M_AXI_S2MM    memory/S01_AXI
        memory/M00_AXI    ps/S_AXI_HP0_FPD
    } {
        connect_bd_intf_net [get_bd_intf_pins $master] [get_bd_intf_pins $slave]
    }
    drive ps/pl_clk0 mmcm/clk_in1
    drive ps/pl_resetn0 {mmcm/resetn resets/ext_reset_in}
    drive mmcm/locked {resets/dcm_locked ps/emio_gpio_i}
    drive mmcm/clk_out1 {
        ps/maxihpm0_fpd_aclk ps/saxihp0_fpd_aclk resets/slowest_sync_clk control/aclk memory/aclk
        dma/s_axi_lite_aclk dma/m_axi_mm2s_aclk dma/m_axi_s2mm_aclk shell/aclk
    }
    drive resets/interconnect_aresetn {control/aresetn memory/aresetn}
    drive resets/peripheral_aresetn {dma/axi_resetn shell/aresetn}

    # driver.py expects the registers at these addresses. The last line maps the DDR for the DMA.
    foreach {cell port} {dma S_AXI_LITE shell s_axi} {
        assign_bd_address -offset $settings(base,$cell) -range $settings(window) \
            -target_address_space [get_bd_addr_spaces ps/Data] \
            [get_bd_addr_segs -of_objects [get_bd_intf_pins $cell/$port]]
    }
    assign_bd_address

    validate_bd_design
    save_bd_design
}
