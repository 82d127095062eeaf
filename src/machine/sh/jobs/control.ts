import EACH_SPOOL_SCRIPT from './lib/each-spool.sh';
import STALE_SCRIPT from './lib/stale.sh';

/** @deprecated Source lib/each-spool.sh. */
export const EACH_SPOOL = EACH_SPOOL_SCRIPT.text;
/** @deprecated Source lib/stale.sh. */
export const STALE = `${STALE_SCRIPT.text}\nstale() { is_stale "$1"; }`;
