// Stands in for a React Native app's native half. It loads the bundle from Metro, runs it, logs
// as RCTLog does, and answers Metro's inspector. Each word written to the named pipe is a tap.
const fs = require('fs');
const vm = require('vm');

const [app, packages, taps] = process.argv.slice(2);
const WebSocket = require(`${packages}/ws`);
const port = process.argv[process.argv.indexOf('-RCT_jsLocation') + 1].split(':')[1];
const metro = `127.0.0.1:${port}`;

function log(message, level) {
  const event = {
    eventType: 'logEvent',
    messageType: level >= 3 ? 'Error' : 'Info',
    eventMessage: message,
    subsystem: 'com.facebook.react.log',
    category: 'javascript',
    processID: process.pid,
    processImagePath: app,
    senderImagePath: app,
    timestamp: new Date().toISOString(),
  };
  fs.appendFileSync(process.env.STANDINS_UNIFIED_LOG, JSON.stringify(event) + '\n');
}

const nativeModule = new Proxy({}, {get: () => () => ({})});
const runtime = vm.createContext({
  nativeLoggingHook: log,
  __turboModuleProxy: () => nativeModule,
  RN$Bridgeless: true,
  setTimeout,
  clearTimeout,
  setImmediate,
  clearImmediate,
});
vm.runInContext('delete globalThis.console', runtime);

function connectInspector() {
  const id = 'com.example.weather';
  const socket = new WebSocket(`ws://${metro}/inspector/device?device=${process.pid}&name=iPhone&app=${id}`);
  const send = (event, payload) => socket.send(JSON.stringify({event, payload}));
  return new Promise(listed =>
    socket.on('message', text => {
      const {event, payload} = JSON.parse(text);
      if (event === 'getPages') {
        const capabilities = {nativePageReloads: true, nativeSourceCodeFetching: true};
        send(event, [{id: '1', title: id, description: 'React Native Bridgeless', app: id, capabilities}]);
        listed();
      } else if (event === 'wrappedEvent') {
        const request = JSON.parse(payload.wrappedEvent);
        const value = vm.runInContext(request.params.expression, runtime);
        const answer = {id: request.id, result: {result: {type: typeof value, value}}};
        send(event, {pageId: payload.pageId, wrappedEvent: JSON.stringify(answer)});
      }
    }),
  );
}

async function main() {
  const query = 'platform=ios&dev=true&lazy=true&minify=false';
  const [response] = await Promise.all([fetch(`http://${metro}/index.bundle?${query}`), connectInspector()]);
  const filename = `http://${metro}/index.bundle//&${query}`;
  vm.runInContext(await response.text(), runtime, {filename});
  for (;;) {
    const name = (await fs.promises.readFile(taps, 'utf8')).trim();
    try {
      runtime.onTap(name);
    } catch (error) {
      runtime.ErrorUtils.reportFatalError(error);
    }
  }
}

main();
