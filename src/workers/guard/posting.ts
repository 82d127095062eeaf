/** @deprecated Import `readWorkerSettings`. */
export { readWorkerSettings as readPosting } from './worker-settings.ts';
