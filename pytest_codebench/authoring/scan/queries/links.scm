(link_destination) @import
