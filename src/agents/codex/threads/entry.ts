import type { Entry as BaseEntry } from '../../../threads/entry.ts';
import type { CodexThread } from './thread.ts';

/** @deprecated Use the one in threads/. */
export type Entry = BaseEntry<CodexThread>;
