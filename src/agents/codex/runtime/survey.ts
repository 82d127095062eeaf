export { listLocations as survey } from '../../../machine/sh/cache/locations.ts';
