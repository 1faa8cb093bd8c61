# Ties a build to what it was made from.
#
# verified.txt lists the files that were verified, and built/DESIGN.txt those that a build read and wrote.
# Both start with the line `model DIGEST`. Each further line is `KIND CRC SIZE PATH`.

# Older versions of Vivado have Tcl 8.5, which lacks zlib.
set crc_table {}
for {set byte 0} {$byte < 256} {incr byte} {
    set crc $byte
    for {set bit 0} {$bit < 8} {incr bit} {
        set crc [expr {$crc & 1 ? ($crc >> 1) ^ 0xEDB88320 : $crc >> 1}]
    }
    lappend crc_table $crc
}

# A file's CRC-32 and its size.
proc checksum {path} {
    set table $::crc_table
    set crc 0xFFFFFFFF
    set file [open $path rb]
    while {![eof $file]} {
        binary scan [read $file 65536] cu* bytes
        foreach byte $bytes {
            set crc [expr {[lindex $table [expr {($crc ^ $byte) & 255}]] ^ ($crc >> 8)}]
        }
    }
    close $file
    return [format "%08x %s" [expr {$crc ^ 0xFFFFFFFF}] [file size $path]]
}

# Refuses files that differ from verified.txt. Returns the model's digest.
proc check_verified {} {
    set rows [lassign [regexp -all -inline {\S+} [read_text verified.txt]] - model]
    set changed {}
    foreach {- crc size path} $rows {
        if {![file isfile $path] || [checksum $path] ne "$crc $size"} {
            lappend changed $path
        }
    }
    if {![llength $rows] || [llength $changed]} {
        fail "Not what was verified, so nothing was built: [join $changed {, }]. Undo the change,\
            or make it in the run's own rtl/ or board file, where it gets verified."
    }
    return $model
}

proc stamp_lines {kind paths} {
    set text ""
    foreach path $paths {
        append text "$kind [checksum $path] $path\n"
    }
    return $text
}

# The first of PARENT/1, PARENT/2, ... that does not exist.
proc new_folder {parent} {
    for {set number 1} {[file exists $parent/$number]} {incr number} {}
    return $parent/$number
}

# Nothing is deleted or overwritten: what is in a build's way moves to a new folder under earlier/.
proc set_aside {paths} {
    set place [new_folder earlier]
    foreach path $paths {
        if {[file exists $path]} {
            file mkdir [file dirname $place/$path]
            file rename $path $place/$path
        }
    }
    if {[file exists $place]} {
        announce "the earlier build" "moved to $place"
    }
}
