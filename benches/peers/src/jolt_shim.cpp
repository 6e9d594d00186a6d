// A C interface to Jolt's soft bodies that takes explicit constraint lists. See jolt.rs.

#include <Jolt/Jolt.h>

#include <Jolt/Core/Factory.h>
#include <Jolt/Core/JobSystemThreadPool.h>
#include <Jolt/Core/TempAllocator.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/CapsuleShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>
#include <Jolt/RegisterTypes.h>

#if defined(__GLIBC__)
#include <malloc.h>
#endif

using namespace JPH;

namespace {

constexpr ObjectLayer cColliders = 0, cSoftBodies = 1;

// Soft bodies meet colliders only, as in Pliant.
struct OtherLayerOnly final : ObjectVsBroadPhaseLayerFilter, ObjectLayerPairFilter {
    bool ShouldCollide(ObjectLayer a, BroadPhaseLayer b) const override { return a != b.GetValue(); }
    bool ShouldCollide(ObjectLayer a, ObjectLayer b) const override { return a != b; }
};

struct World {
    explicit World(int threads) : jobs(cMaxPhysicsJobs, cMaxPhysicsBarriers, threads - 1) {
        for (ObjectLayer layer : {cColliders, cSoftBodies})
            layers.MapObjectToBroadPhaseLayer(layer, BroadPhaseLayer(layer));
        system.Init(16384, 0, 1024, 1024, layers, filter, filter);
    }

    TempAllocatorImpl allocator{32 << 20};
    JobSystemThreadPool jobs;
    BroadPhaseLayerInterfaceTable layers{2, 2};
    OtherLayerOnly filter;
    PhysicsSystem system;
    Array<Ref<SoftBodySharedSettings>> shapes;
    Array<Body *> bodies;
    Array<Mat44> joints;
};

// What a soft body and a collider have in common.
struct Placement {
    Float3 position;
    float rotation[4];
    float friction, restitution;
    // These are for colliders. One with no mass has 0.
    Float3 linear_velocity, angular_velocity;
    float mass;

    Quat Rotation() const { return Quat(rotation[0], rotation[1], rotation[2], rotation[3]).Normalized(); }
};

struct Parameters {
    uint32 substeps;
    float linear_damping, speed_limit, pressure, gravity_factor, vertex_radius;
};

bool AddCollider(World *world, const Shape *shape, const Placement *at) {
    const Vec3 linear(at->linear_velocity), angular(at->angular_velocity);
    const bool moves = linear != Vec3::sZero() || angular != Vec3::sZero();
    const auto type = at->mass > 0 ? EMotionType::Dynamic : moves ? EMotionType::Kinematic : EMotionType::Static;
    BodyCreationSettings settings(shape, RVec3(at->position), at->Rotation(), type, cColliders);
    settings.mFriction = at->friction;
    settings.mRestitution = at->restitution;
    settings.mLinearVelocity = linear;
    settings.mAngularVelocity = angular;
    settings.mLinearDamping = settings.mAngularDamping = 0;
    settings.mAllowSleeping = false;
    if (at->mass > 0) {
        settings.mOverrideMassProperties = EOverrideMassProperties::CalculateInertia;
        settings.mMassPropertiesOverride.mMass = at->mass;
    }
    return !world->system.GetBodyInterface().CreateAndAddBody(settings, EActivation::Activate).IsInvalid();
}

bool AddCollider(World *world, const ShapeSettings &settings, const Placement *at) {
    const auto shape = settings.Create();
    return shape.IsValid() && AddCollider(world, shape.Get(), at);
}

} // namespace

extern "C" {

// Null if this file and Jolt were compiled with different defines.
World *shim_create(int threads) {
    if (!VerifyJoltVersionID())
        return nullptr;
    if (Factory::sInstance == nullptr) {
        RegisterDefaultAllocator();
        Factory::sInstance = new Factory;
        RegisterTypes();
    }
    return new World(threads);
}

void shim_destroy(World *world) { delete world; }

bool shim_add_sphere(World *world, const Placement *at, float radius) {
    return AddCollider(world, new SphereShape(radius), at);
}

bool shim_add_box(World *world, const Placement *at, const Float3 *half_extents) {
    return AddCollider(world, new BoxShape(Vec3(*half_extents)), at);
}

bool shim_add_capsule(World *world, const Placement *at, float half_height, float radius) {
    return AddCollider(world, new CapsuleShape(half_height, radius), at);
}

bool shim_add_hull(World *world, const Placement *at, const Float3 *points, size_t count) {
    Array<Vec3> corners;
    for (size_t i = 0; i < count; i++)
        corners.emplace_back(points[i]);
    return AddCollider(world, ConvexHullShapeSettings(corners), at);
}

// Each triangle is three corners.
bool shim_add_mesh(World *world, const Placement *at, const Float3 *corners, size_t count) {
    TriangleList triangles;
    for (size_t i = 0; i < count; i++)
        triangles.emplace_back(corners[3 * i], corners[3 * i + 1], corners[3 * i + 2]);
    return AddCollider(world, MeshShapeSettings(triangles), at);
}

// The calls below fill and then use the shape that was begun last.
void shim_begin_shape(World *world) { world->shapes.push_back(new SoftBodySharedSettings); }

void shim_add_vertex(World *world, const Float3 *position, const Float3 *velocity, float inv_mass) {
    world->shapes.back()->mVertices.emplace_back(*position, *velocity, inv_mass);
}

void shim_add_face(World *world, const uint32 *v) { world->shapes.back()->mFaces.emplace_back(v[0], v[1], v[2]); }

void shim_add_edge(World *world, const uint32 *v, float length, float compliance) {
    auto &edges = world->shapes.back()->mEdgeConstraints;
    edges.emplace_back(v[0], v[1], compliance);
    edges.back().mRestLength = length;
}

void shim_add_dihedral(World *world, const uint32 *v, float, float compliance) {
    world->shapes.back()->mDihedralBendConstraints.emplace_back(v[0], v[1], v[2], v[3], compliance);
}

void shim_add_volume(World *world, const uint32 *v, float volume, float compliance) {
    auto &volumes = world->shapes.back()->mVolumeConstraints;
    volumes.emplace_back(v[0], v[1], v[2], v[3], compliance);
    volumes.back().mSixRestVolume = 6.0f * volume;
}

void shim_add_tether(World *world, const uint32 *v, float length, float) {
    world->shapes.back()->mLRAConstraints.emplace_back(v[0], v[1], length);
}

void shim_add_rod(World *world, const uint32 *v, float compliance) {
    world->shapes.back()->mRodStretchShearConstraints.emplace_back(v[0], v[1], compliance);
}

void shim_add_bend_twist(World *world, const uint32 *rods, float compliance) {
    world->shapes.back()->mRodBendTwistConstraints.emplace_back(rods[0], rods[1], compliance);
}

void shim_add_joint(World *world, const Float4 *inverse_bind) {
    auto &joints = world->shapes.back()->mInvBindMatrices;
    joints.emplace_back(uint32(joints.size()), Mat44::sLoadFloat4x4(inverse_bind));
}

// `limits` are the maximum distance, and the backstop's distance and radius.
void shim_add_skinned(World *world, uint32 vertex, const uint32 *joints, const float *weights, const Float3 *limits) {
    auto &skinned = world->shapes.back()->mSkinnedConstraints.emplace_back(vertex, limits->x, limits->y, limits->z);
    // Jolt stops at the first weight of 0.
    for (int i = 0, count = 0; i < 4; i++)
        if (weights[i] > 0)
            skinned.mWeights[count++] = {joints[i], weights[i]};
    skinned.NormalizeWeights();
}

void shim_end_shape(World *world) {
    world->shapes.back()->CalculateSkinnedConstraintNormals();
    // The rods of the scenes have the default lengths, masses and frames, which are Jolt's.
    world->shapes.back()->CalculateRodProperties();
    // Jolt measures rest angles itself, so that they match its approximate arccosine.
    world->shapes.back()->CalculateBendConstraintConstants();
    world->shapes.back()->Optimize();
}

// In place of the explicit lists and `shim_end_shape`: dihedral cloth from the faces, as Jolt makes it.
void shim_build_cloth(World *world, float compliance, float bend_compliance) {
    const SoftBodySharedSettings::VertexAttributes attributes(compliance, compliance, bend_compliance);
    world->shapes.back()->CreateConstraints(&attributes, 1, SoftBodySharedSettings::EBendType::Dihedral);
    world->shapes.back()->Optimize();
}

// What both engines have taken from the C allocator. 0 where that cannot be asked.
size_t shim_heap_bytes() {
#if defined(__GLIBC__)
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    return 0;
#endif
}

bool shim_add_body(World *world, const Placement *at, const Parameters *parameters) {
    SoftBodyCreationSettings settings(world->shapes.back(), RVec3(at->position), at->Rotation(), cSoftBodies);
    settings.mFriction = at->friction;
    settings.mRestitution = at->restitution;
    settings.mNumIterations = parameters->substeps;
    settings.mLinearDamping = parameters->linear_damping;
    settings.mMaxLinearVelocity = parameters->speed_limit;
    settings.mPressure = parameters->pressure;
    settings.mGravityFactor = parameters->gravity_factor;
    settings.mVertexRadius = parameters->vertex_radius;
    settings.mAllowSleeping = false;
    BodyInterface &bodies = world->system.GetBodyInterface();
    Body *body = bodies.CreateSoftBody(settings);
    if (body == nullptr)
        return false;
    bodies.AddBody(body->GetID(), EActivation::Activate);
    world->bodies.push_back(body);
    return true;
}

void shim_end_scene(World *world) { world->system.OptimizeBroadPhase(); }

// The joints are in world space, and Jolt wants them relative to the body.
void shim_pose(World *world, size_t index, const Float4 *columns, size_t count) {
    Body &body = *world->bodies[index];
    const RMat44 to_world = body.GetCenterOfMassTransform();
    world->joints.resize(count);
    for (size_t i = 0; i < count; i++)
        world->joints[i] = to_world.InversedRotationTranslation() * Mat44::sLoadFloat4x4(columns + 4 * i);
    static_cast<SoftBodyMotionProperties *>(body.GetMotionProperties())
        ->SkinVertices(to_world, world->joints.data(), uint(count), false, world->allocator);
}

bool shim_step(World *world, float dt) {
    return world->system.Update(dt, 1, &world->allocator, &world->jobs) == EPhysicsUpdateError::None;
}

void shim_read_positions(const World *world, size_t index, Float3 *output) {
    const Body &body = *world->bodies[index];
    const RMat44 to_world = body.GetCenterOfMassTransform();
    for (const auto &vertex : static_cast<const SoftBodyMotionProperties *>(body.GetMotionProperties())->GetVertices())
        Vec3(to_world * vertex.mPosition).StoreFloat3(output++);
}

} // extern "C"
