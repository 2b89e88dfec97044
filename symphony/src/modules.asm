; Every module. Programs include `stdlib`, which adds the entry points; C links with this file.

include array
include bits
include console
include divide
include format
include graphics
include heap
include keyboard
include math
include memory
include multiply
include parse
include random
include string
include time
