// React Native's own handling of errors, with LogBox behind it.
require('react-native/Libraries/Core/setUpErrorHandling');
require('react-native/Libraries/LogBox/LogBox').default.install();

const forecast = require('./src/forecast');

global.onTap = name => forecast[name]();
console.log('ready');
