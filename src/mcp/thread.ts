/** @deprecated Import it from threads/. */
export type { Thread } from '../threads/thread.ts';
