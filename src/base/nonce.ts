import { randomUUID } from 'node:crypto';

/** 24 random hex digits. Node keeps UUIDs ready, where fresh bytes would cost a call into OpenSSL. */
export const newNonce = (): string => randomUUID().replace(/-.?/g, '').slice(0, 24);
