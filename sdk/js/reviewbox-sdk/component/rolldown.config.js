export default {
  // These imports are the component's own, and not packages to bundle.
  external: [/^reviewbox:plugin\//],
  // A plugin that imports the installed package gets the project's copy, which is the one that has the host.
  resolve: { alias: { "reviewbox-sdk$": `${import.meta.dirname}/../index.js` } },
};
