import OSLog
import SwiftUI

struct CityList: View {
    @State private var cities = [City(name: "Oslo", celsius: 20)]
    @State private var inFahrenheit = false
    @State private var isAdding = false
    @State private var name = ""

    var body: some View {
        VStack(spacing: 24) {
            ForEach(cities) { city in
                Text(city.caption(inFahrenheit: inFahrenheit))
                    .accessibilityIdentifier("city-\(city.name)")
            }
            Button(inFahrenheit ? "Show Celsius" : "Show Fahrenheit", action: switchUnit)
                .accessibilityIdentifier("unit")
            if isAdding {
                TextField("Search", text: $name)
                    .textFieldStyle(.roundedBorder)
                    .autocorrectionDisabled()
                    .accessibilityLabel("Search")
                    .accessibilityIdentifier("search")
                Button("Save", action: save)
                    .accessibilityIdentifier("save")
            } else {
                Button("Add city") { isAdding = true }
                    .accessibilityIdentifier("add")
            }
            Spacer()
        }
        .buttonStyle(.bordered)
        .padding()
    }

    private func switchUnit() {
        inFahrenheit.toggle()
        for city in cities {
            let caption = city.caption(inFahrenheit: inFahrenheit)
            // Without .public, the system logs <private> in place of a string.
            logger.notice("showing \(caption, privacy: .public)")
        }
    }

    private func save() {
        let city = City(name: name, celsius: 15)
        cities.append(city)
        logger.notice("added \(city.name, privacy: .public)")
        name = ""
        isAdding = false
    }
}
