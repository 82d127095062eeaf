// The pairings that end as one in pairings.test.js does.
import { checkPairings } from './pairings.js';

checkPairings([
  ['read-only', 'on-request', 'stopped asked', 'asked asked', 'asked asked'],
  ['read-only', 'untrusted', 'stopped asked', 'asked asked', 'asked asked'],
  ['workspace-write', 'untrusted', 'asked asked', 'asked asked', 'asked asked'],
  ['workspace-write', 'granular', 'ran ran', 'asked asked', 'ran ran'],
  ['danger-full-access', 'on-request', 'ran ran', 'ran ran', 'ran ran'],
  ['danger-full-access', 'granular', 'ran ran', 'ran ran', 'ran ran'],
]);
