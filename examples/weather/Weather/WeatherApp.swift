import OSLog
import SwiftUI

let logger = Logger(subsystem: "com.example.weather", category: "cities")

@main
struct WeatherApp: App {
    var body: some Scene {
        WindowGroup {
            CityList()
        }
    }
}
