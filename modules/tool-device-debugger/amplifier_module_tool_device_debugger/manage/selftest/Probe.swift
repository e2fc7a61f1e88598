// The app that selftest builds. It writes one known line in each way that an app can.
import CoreLocation
import Foundation
import SwiftUI
import UIKit
import os

let locations = CLLocationManager()

func announce() {
    let token = ProcessInfo.processInfo.environment["SELFTEST_TOKEN"] ?? "none"
    let logger = Logger(subsystem: "dev.device-debugger.selftest", category: "probe")
    print("probe print \(token)")
    FileHandle.standardError.write(Data("probe stderr \(token)\n".utf8))
    let arguments = CommandLine.arguments.dropFirst().joined(separator: "|")
    FileHandle.standardError.write(Data("probe arguments \(arguments)\n".utf8))
    let language = Locale.preferredLanguages.first ?? "none"
    FileHandle.standardError.write(Data("probe speaks \(language) in \(Locale.current.identifier)\n".utf8))
    NSLog("probe nslog %@", token)
    logger.debug("probe debug \(token, privacy: .public)")
    logger.error("probe error \(token, privacy: .public)")
    logger.notice("probe private \(token)")
}

func tick() {
    if let place = locations.location {
        print("probe tick at " + String(format: "%.2f", place.coordinate.latitude))
    } else {
        print("probe tick")
    }
    if FileManager.default.fileExists(atPath: NSHomeDirectory() + "/tmp/crash") {
        try? FileManager.default.removeItem(atPath: NSHomeDirectory() + "/tmp/crash")
        fatalError("probe crash")
    }
}

// What a tree is known to get wrong: drawing order, tabs and a toolbar's frame.
struct Layers: View {
    var body: some View {
        TabView {
            ZStack {
                Button(action: {}) { Text("Behind").frame(width: 200, height: 60) }
                Button(action: {}) { Text("Front").frame(width: 200, height: 64).background(Color.yellow) }
            }
            .tabItem { Text("Stack") }
            NavigationView {
                Text("Above the toolbar")
                    .toolbar { ToolbarItem(placement: .bottomBar) { Button("Add") {} } }
            }
            .navigationViewStyle(.stack)
            .tabItem { Text("Tools") }
        }
    }
}

struct Controls: View {
    @State private var showsLayers = false
    @State private var name = ""
    @State private var secret = ""
    @State private var isOn = false
    @State private var isAsking = false
    @State private var gesture = "Tap twice"

    var body: some View {
        VStack(spacing: 20) {
            Toggle("Switch", isOn: $isOn).accessibilityIdentifier("switch")
            Text(gesture).onTapGesture(count: 2) { gesture = "Tapped twice" }
            Button("Ask") { isAsking = true }
            TextField("Name", text: $name).accessibilityIdentifier("name")
            SecureField("Secret", text: $secret).accessibilityIdentifier("secret")
            Button("Layers") { showsLayers = true }
            Spacer()
        }
        .padding(24)
        .fullScreenCover(isPresented: $showsLayers) { Layers() }
        .alert("Go on?", isPresented: $isAsking) {
            Button("Cancel", role: .cancel) {}
            Button("OK") {}
        }
    }
}

@main
struct Probe: App {
    init() {
        announce()
        locations.startUpdatingLocation()  // which asks for no permission
        _ = Timer.scheduledTimer(withTimeInterval: 0.25, repeats: true) { _ in tick() }
        _ = NotificationCenter.default.addObserver(
            forName: UIApplication.didReceiveMemoryWarningNotification, object: nil, queue: nil
        ) { _ in print("probe memory warning") }
    }

    var body: some Scene {
        WindowGroup { Controls() }
    }
}
