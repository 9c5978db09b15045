// Namespaces, templates, a lambda and a local class, for names and for nested debug entries.
#include <algorithm>
#include <cstdio>
#include <vector>

namespace shapes
{
struct Circle {
    int radius;
    int area() const
    {
        return 3 * radius * radius;
    }
};

template <typename Shape> __attribute__((noinline)) int total(const std::vector<Shape> &all)
{
    int sum = 0;
    for (const Shape &shape : all)
        sum += shape.area();
    return sum;
}
} // namespace shapes

int main(int argc, char **)
{
    std::vector<shapes::Circle> circles;
    for (int i = 0; i < 100 * argc; i++)
        circles.push_back({i * 7 % 31});
    auto by_area = [](const shapes::Circle &a, const shapes::Circle &b) __attribute__((noinline))
    {
        return a.area() < b.area();
    };
    std::sort(circles.begin(), circles.end(), by_area);
    return std::printf("%d\n", shapes::total(circles)) < 0;
}
