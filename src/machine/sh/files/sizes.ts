/**
 * Lists files with each one's size in bytes as the fifth field. BusyBox's `wc -c` reads a file to count it, which takes
 * seconds for a large one, and GNU's `ls` would scale sizes by the user's BLOCK_SIZE.
 */
export const LIST_SIZES = 'LS_BLOCK_SIZE=1 ls -Llnd';
