import CLASSIFY_SCRIPT from './classify.sh';
import { cannot } from './errors.ts';

export { isKind, wrongKind } from '../../files.ts';

/** @deprecated Source classify.sh. */
export const CLASSIFY = `${CLASSIFY_SCRIPT.text}\nclassify "$1"`;

/** @deprecated Use `cannot`. */
export const cannotRead = (path: string, stderr: string) => cannot('read', path, stderr);
