// Each outcome that a pairing can have, with each mode and each policy at least once. The slow tests have the rest.
import { checkPairings } from './pairings.js';

checkPairings([
  ['read-only', 'never', 'stopped stopped', 'stopped stopped', 'stopped stopped'],
  ['read-only', 'granular', 'stopped asked', 'asked asked', 'asked asked'],
  ['workspace-write', 'never', 'ran ran', 'stopped stopped', 'ran ran'],
  ['workspace-write', 'on-request', 'ran ran', 'asked asked', 'ran ran'],
  ['danger-full-access', 'never', 'ran ran', 'ran ran', 'ran ran'],
  ['danger-full-access', 'untrusted', 'asked asked', 'asked asked', 'asked asked'],
]);
