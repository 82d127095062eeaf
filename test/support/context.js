import { expect, onTestFinished } from 'vitest';

/**
 * The helpers' default for a test's context. Vitest's global functions cannot tell concurrent tests apart, so such a
 * test passes its own context. A person keeps it, for the helpers that are given that person.
 */
export const CURRENT_TEST = { expect, onTestFinished };
