const fs = require('fs');
const path = require('path');
const {getDefaultConfig, mergeConfig} = require('@react-native/metro-config');

// A test's project links to the one installed node_modules.
const packages = fs.realpathSync(path.join(__dirname, 'node_modules'));

module.exports = mergeConfig(getDefaultConfig(__dirname), {
  maxWorkers: 1,
  watchFolders: [packages],
  resolver: {nodeModulesPaths: [packages], useWatchman: false},
  // The rest of React Native's start-up needs a real app around it.
  serializer: {getModulesRunBeforeMainModule: () => []},
});
