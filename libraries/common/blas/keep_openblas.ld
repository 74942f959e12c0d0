/* OpenBLAS's destructor would free its buffers under a product that is still running when the program exits. */
SECTIONS { /DISCARD/ : { *libopenblas*.a:*(.fini_array) } } INSERT AFTER .text;
