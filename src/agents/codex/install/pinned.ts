// The one Codex that envhop is tested with. A test holds both values to package-lock.json.

export const PINNED_VERSION = '0.177.3';

/** The hash of its npm tarball for each platform. */
export const PINNED_INTEGRITY: ReadonlyMap<string, string> = new Map([
  ['darwin-arm64', 'sha512-/4rFPacshtHKmpRinmg62hWbwsz0B6Wyg9obRGdqMxrRzMMIGIgaqudqZ7mJQY2GbOa7dG251WDX8Lwq1zGEow=='],
  ['darwin-x64', 'sha512-ofzyeHvPpOqMtcl0W1pz3SqaC4mPsHNUe+w5agMqPE+ru1exL+w3JWpvoyxUCo5X/koE7LwvvWW0zbJPtVSR+A=='],
  ['linux-arm64', 'sha512-UKpOueFYuSQzb9g004tLHgrGbTTBSQ9NVU5AOLxI+urQkaXayKKrEUj5SJtnmdmm8ADSboSICNIT3EUplwoXPA=='],
  ['linux-x64', 'sha512-l6avzBA53njl5CfebGNa2PN/sYb7QrNMgb598P9SRgpGmemNGVrt3IeW8Ov4ZCsZdMzkoZvl897mBzR+RjzRmg=='],
]);
