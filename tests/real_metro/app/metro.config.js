const fs = require('fs');
const path = require('path');
const {getDefaultConfig, mergeConfig} = require('@react-native/metro-config');

// React Native's start command asks GitHub for its latest release. A test stays on this machine.
const fetchAny = global.fetch;
global.fetch = (url, options) =>
  ['127.0.0.1', 'localhost'].includes(new URL(url).hostname)
    ? fetchAny(url, options)
    : Promise.reject(new Error('Tests are offline.'));

// A test's project links to the one installed node_modules.
const packages = fs.realpathSync(path.join(__dirname, 'node_modules'));

module.exports = mergeConfig(getDefaultConfig(__dirname), {
  maxWorkers: 1,
  watchFolders: [packages],
  resolver: {nodeModulesPaths: [packages], useWatchman: false},
  // The rest of React Native's start-up needs a real app around it.
  serializer: {getModulesRunBeforeMainModule: () => []},
});
