"""Goes once its callers have switched."""

from fpnet.hw.build.folder import write

write_project = write
