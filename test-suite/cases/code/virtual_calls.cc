// Nine calls in ten go to one class, at a plain call and at one with a handler.
#include "effects.h"

struct Shape {
    virtual void draw() = 0;
};

struct Circle : Shape {
    void draw() override { first(); }
};

namespace {
struct Square : Shape {
    void draw() override { second(); }
};
} // namespace

extern "C" NOINLINE void draw(Shape &shape) {
    shape.draw();
}

extern "C" NOINLINE void draw_guarded(Shape &shape) {
    try {
        shape.draw();
    } catch (...) {
        never();
    }
}

int main() {
    Circle circle;
    Square square;
    Shape *shapes[] = {&circle, &square};
    for (int i = 0; i < 100000; i++) {
        draw(*shapes[i % 10 == 0]);
        draw_guarded(*shapes[i % 10 != 0]);
    }
}
