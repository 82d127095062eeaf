export const PROFILE = /^[a-z][a-z0-9-]*$/;
/** Of an epic, or of one of its children. Beyond the protocol's `app-12`, trackers give ids such as `PROJ-7` and `123`. */
export const EPIC_ID = /^([A-Za-z][A-Za-z0-9]*-[A-Za-z0-9]+|[0-9]+)(\.[0-9]+)*$/;
export const SHA = /^[0-9a-f]{40}$/;

/** `app-1` is not named by `app-12`, `app-1.2` or `my-app-1`. */
export const namesEpic = (text: string, epic: string): boolean =>
  new RegExp(`(?<![\\w-]|\\d\\.)${epic.replaceAll('.', '\\.')}(?!\\w|\\.\\d)`, 'i').test(text);
