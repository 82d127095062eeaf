// scripts/shell-loader.js gives these imports their meaning.
declare module '*.sh' {
  const script: import('./script.ts').Script;
  export default script;
}
