import Foundation

struct City: Identifiable {
    let id = UUID()
    let name: String
    let celsius: Int

    var fahrenheit: Int {
        return celsius * (9 / 5) + 32  // the bug: 9 / 5 is 1
    }

    func caption(inFahrenheit: Bool) -> String {
        return inFahrenheit ? "\(name): \(fahrenheit) F" : "\(name): \(celsius) C"
    }
}
